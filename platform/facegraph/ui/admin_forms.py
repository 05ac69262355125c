"""Shows a form's page again, with the reason and with what was typed, when the form is refused."""

from collections.abc import Callable
from functools import wraps

from flask import make_response
from flask.typing import ResponseReturnValue

from facegraph.errors import Conflict, InvalidInput, PreconditionFailed, Unavailable
from facegraph.ui.routing import View


def shows_refusal(page: Callable[..., ResponseReturnValue], *arguments: str) -> Callable[[View], View]:
    """`page` takes an `error`, and those of the action's `arguments`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(**given: str) -> ResponseReturnValue:
            try:
                return view(**given)
            except (InvalidInput, Conflict, PreconditionFailed, Unavailable) as error:
                return make_response(page(**{name: given[name] for name in arguments}, error=str(error)), error.status)

        return guarded

    return decorate
