"""Sends each foresight question to the module that answers it, which is loaded only then."""

from epistemic.model.answer import Answer
from epistemic.query.language import syntax as s
from epistemic.store.view import View


def foresee(view: View, query: s.Foresight) -> Answer:
    match query.form:
        case "why":
            from epistemic.query.foresight.why import why as answer
        case "what_if":
            from epistemic.query.foresight.what_if import what_if as answer
        case "falsify":
            from epistemic.query.foresight.what_would_falsify import what_would_falsify as answer
        case "test_next":
            from epistemic.query.foresight.what_to_test_next import what_to_test as answer
        case "tried":
            from epistemic.query.foresight.prior_attempts import has_been_tried as answer
        case "find":
            from epistemic.query.foresight.find import find as answer
        case "predict":
            from epistemic.query.foresight.predict import predict as answer
        case "track_record":
            from epistemic.query.foresight.track_record import track_record as answer
        case "upstream_news":
            from epistemic.query.foresight.upstream_news import news_from_upstream as answer
    return answer(view.with_upstream() if query.form in ("tried", "find") else view, query)
