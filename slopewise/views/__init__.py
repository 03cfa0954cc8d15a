"""A view turns a context into cards. A new one is a module with a `VIEW`, and an entry here."""

from slopewise.views.check.view import VIEW as CHECK
from slopewise.views.compare.view import VIEW as COMPARE
from slopewise.views.data.view import VIEW as DATA
from slopewise.views.facets import VIEW as FACETS
from slopewise.views.fit.view import VIEW as FIT
from slopewise.views.hands_on.view import VIEW as HANDS_ON
from slopewise.views.lessons import VIEW as LESSONS
from slopewise.views.overfitting.view import VIEW as OVERFITTING
from slopewise.views.predict.view import VIEW as PREDICT
from slopewise.views.select.view import VIEW as SELECT

VIEWS = (FIT, CHECK, FACETS, OVERFITTING, COMPARE, SELECT, PREDICT, DATA, HANDS_ON, LESSONS)
