"""CR2 as the exported scripts spell it, since neither base R nor statsmodels has it. They read one group at a time."""

R = """\
# Each group's residuals are inflated by (I - H)^(-1/2), where H is its block of the hat matrix
contrasts <- t(backsolve(qr.R(fit$qr), diag(fit$rank), k = fit$rank))
pearson <- weighted.residuals(fit)
blocks <- lapply(split(seq_along(groups), groups, drop = TRUE), function(rows) {
  parts <- svd(basis[rows, , drop = FALSE])
  seen <- parts$d^2 <= 1 - 1e-6
  inflation <- seen / sqrt(pmax(1 - parts$d^2, 1e-6))
  loads <- parts$d * crossprod(parts$v, contrasts)
  list(
    score = parts$v %*% (inflation * parts$d * crossprod(parts$u, pearson[rows])),
    own = colSums(seen * loads^2), pull = parts$v %*% (inflation * parts$d * loads)
  )
})
# Satterthwaite's degrees of freedom. A coefficient that rests in part on a single group has none, and no error
df <- sapply(kept, function(j) {
  size <- sum(contrasts[, j]^2)
  own <- sapply(blocks, function(block) block$own[j]) / size
  pulls <- do.call(cbind, lapply(blocks, function(block) block$pull[, j])) / sqrt(size)
  if (sum(own) < 1 - 1e-5) NA else sum(own)^2 / (sum(own^2) + sum(tcrossprod(pulls)^2) - sum(colSums(pulls^2)^2))
})"""

PYTHON = """\
# Each group's residuals are inflated by (I - H)^(-1/2), where H is its block of the hat matrix
basis, factor = np.linalg.qr(result.model.wexog)
contrasts = (back @ np.linalg.inv(factor)).T
sizes = np.hypot.reduce(contrasts, axis=0, initial=0)
pearson, scores, own, pulls = np.asarray(result.wresid), [], [], []
for rows in groups.groupby(groups, observed=True).indices.values():
    left, values, right = np.linalg.svd(basis[rows], full_matrices=False)
    seen = values**2 <= 1 - 1e-6
    inflation = seen / np.sqrt(np.maximum(1 - values**2, 1e-6))
    loads = values[:, None] * right @ (contrasts / sizes)
    scores.append((inflation * (pearson[rows] @ left)) @ loads)
    own.append(seen @ loads**2)
    pulls.append((right.T * inflation * values) @ loads)
# Satterthwaite's degrees of freedom. A coefficient that rests in part on a single group has none, and no error
df = np.array([
    mine.sum() ** 2 / ((mine**2).sum() + ((pull @ pull.T) ** 2).sum() - ((pull**2).sum(axis=0) ** 2).sum())
    if mine.sum() >= 1 - 1e-5 else np.nan
    for mine, pull in zip(np.transpose(own), np.transpose(pulls))
])
error = np.where(np.isnan(df), np.nan, sizes * np.linalg.norm(scores, axis=0))"""
