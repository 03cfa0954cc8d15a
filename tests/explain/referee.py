"""Generated tables and formulas, each fitted a second time by statsmodels on columns built here by hand."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import statsmodels.api as sm
from statsmodels.tools.sm_exceptions import SingularMatrixWarning

LEVELS = {"g": ("a", "b", "c"), "h": ("p", "q", "r")}
NUMBERS = ("x", "z")


def indicators(values, levels):
    return [np.asarray(values == level, dtype=float) for level in levels]


# A variable's one column of the table, and its columns in the design. A category gets one for every level.
VARIABLES = {
    "g": ("g", lambda g: indicators(g, LEVELS["g"])),
    "h": ("h", lambda h: indicators(h, LEVELS["h"])),
    "x": ("x", lambda x: [x]),
    "z": ("z", lambda z: [z]),
    "log(x)": ("x", lambda x: [np.log(x)]),
    "log2(z)": ("z", lambda z: [np.log2(z)]),
    "sqrt(x)": ("x", lambda x: [np.sqrt(x)]),
    "I(1/x)": ("x", lambda x: [1 / x]),
    "I(x^2)": ("x", lambda x: [x**2]),
    "I(x - 5)": ("x", lambda x: [x - 5]),
    "I(x > 5)": ("x", lambda x: indicators(x > 5, (False, True))),
    "cut(x, c(0, 4, 6, 20))": ("x", lambda x: indicators(np.digitize(x, (4, 6), right=True), range(3))),
}
CATEGORIES = {"g", "h"}
RESPONSES = {
    "y": (lambda y: y, lambda m: m),
    "log(y)": (np.log, np.exp),
    "log10(y)": (np.log10, lambda m: 10**m),
    "sqrt(y)": (np.sqrt, np.square),
    "I(1/y)": (lambda y: 1 / y, lambda m: 1 / m),
    "I(y/10)": (lambda y: y / 10, lambda m: 10 * m),
}
# X stands for one of the forms of x, and Z for one of z.
X_FORMS, Z_FORMS = ("x", "x", "log(x)", "sqrt(x)", "I(1/x)", "I(x - 5)"), ("z", "log2(z)")
STRUCTURES = (
    "X", "X + g", "X + Z + h", "g + h", "X + g + X:g", "g + g:X", "X + X:g", "X:g", "g + g:X + Z", "g + h + g:h",
    "g + g:h", "g:h", "g + h + g:h + X", "X + Z + X:Z", "X:Z", "X + g + h + X:g + X:h", "g + h + g:h + g:h:X",
    "X + Z + g + X:g + Z:g", "x + I(x^2)", "x + I(x^2) + g + x:g + I(x^2):g", "x + I(x > 5)",
    "x + I(x > 5) + x:I(x > 5) + h", "x + g + x:g + I(x > 5)", "z + x + cut(x, c(0, 4, 6, 20))",
)  # fmt: skip


def generated_table(random):
    """Some cells of g and h are empty, and the groups of g may lie apart in x."""
    cells = [(g, h) for g in LEVELS["g"] for h in LEVELS["h"]]
    # The diagonal stays, so that every level does.
    kept = [cell for place, cell in enumerate(cells) if place % 4 == 0 or random.random() < 0.65]
    table = pd.DataFrame(kept * (90 // len(kept)), columns=["g", "h"])
    g, h = (table[name].map(LEVELS[name].index).to_numpy() for name in "gh")
    apart = random.choice([0, 1.5, 3])
    x = 1 + apart * g + random.uniform(0, 9 - 2 * apart, len(table))
    z = random.uniform(1, 40, len(table))
    slopes = random.normal(size=3) * random.choice([0, 0.03]) + 0.04
    signal = slopes[g] * x - 0.01 * (x - 5) ** 2 + 0.005 * z + random.normal(0, 0.1, (3, 3))[g, h] + 0.15 * (x > 5)
    y = 50 * np.exp(signal + random.normal(0, 0.08, len(table)))
    return table.assign(x=x, z=z, y=y, w=random.uniform(1, 200, len(table)))


class Referee:
    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        self.table = generated_table(random)
        structure = STRUCTURES[seed % len(STRUCTURES)]
        structure = structure.replace("X", random.choice(X_FORMS)).replace("Z", random.choice(Z_FORMS))
        self.terms = [tuple(term.split(":")) for term in structure.split(" + ")]
        self.response = random.choice(["y", "y", *RESPONSES])
        self.formula = f"{self.response} ~ {structure}"
        self.weights = "w" if random.random() < 0.4 else None
        self.forward, self.back = RESPONSES[self.response]
        self.fitted = self.fit(self.terms)
        self.predictors = {name for term in self.terms for name in columns_of(term)}

    def fit(self, terms):
        weights = self.table[self.weights].to_numpy() if self.weights else 1
        with warnings.catch_warnings(action="ignore", category=SingularMatrixWarning):
            design = matrix(terms, self.table)
            model = sm.WLS(self.forward(self.table["y"].to_numpy()), design, weights, hasconst=True)
            # An explicit cut-off, since a column for every level leaves singular values of rounding size.
            model.pinv_wexog = np.linalg.pinv(model.wexog, rcond=1e-11)
            model.normalized_cov_params = model.pinv_wexog @ model.pinv_wexog.T
            model.wexog_singular_values = np.linalg.svd(model.wexog, compute_uv=False)
            model.rank = np.linalg.matrix_rank(design, rtol=1e-11)
            return model.fit()

    def rows(self, *places):
        """What a sentence leaves unsaid must not matter to it, so that comes from any row of the table."""
        anywhere = self.table.iloc[self.random.integers(len(self.table))].to_dict()
        return matrix(self.terms, pd.DataFrame([anywhere | place for place in places]))

    def estimate(self, contrast):
        """With its 95% interval."""
        model = self.fitted.model
        assert np.allclose(contrast @ model.pinv_wexog @ model.wexog, contrast, atol=1e-6 * np.abs(contrast).max())
        test = self.fitted.t_test(contrast)
        return np.array([test.effect.item(), *test.conf_int()[0]])

    def change(self, start, end, times=1, relative=False):
        """A percentage, or else in y's own units, where the interval is the delta method's."""
        rows = self.rows(start, end)
        if relative:
            found = self.estimate(times * (rows[1] - rows[0]))
            return 100 * (self.back(found) / self.back(0.0) - 1)
        means = rows @ self.fitted.params
        stretch = self.back(means + 1e-20j).imag / 1e-20
        found = self.estimate(times * (stretch[1] * rows[1] - stretch[0] * rows[0]))
        return found - found[0] + times * np.diff(self.back(means))[0]

    def interaction_p(self, pair):
        """Against the model that keeps all it can without joining the two: g:x leaves one slope for all groups."""
        smaller = [
            rest
            for term in self.terms
            for count in range(len(term))
            for dropped in combinations(CATEGORIES.intersection(term), count)
            if not pair <= columns_of(rest := tuple(variable for variable in term if variable not in dropped))
        ]
        return self.fitted.compare_f_test(self.fit(smaller))[1]

    def has_data(self, place):
        inside = self.table
        for name in LEVELS.keys() & place.keys():
            inside = inside[inside[name] == place[name]]
        slack = 1e-3
        return len(inside) > 0 and all(
            inside[name].min() - slack <= place[name] <= inside[name].max() + slack for name in NUMBERS if name in place
        )


def columns_of(term):
    return {VARIABLES[variable][0] for variable in term}


def matrix(terms, table):
    columns = [np.ones(len(table))]
    for term in terms:
        products = columns[:1]
        for name, build in map(VARIABLES.get, term):
            products = [left * right for left in products for right in build(table[name].to_numpy())]
        columns += products
    return np.column_stack(columns)
