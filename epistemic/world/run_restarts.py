"""Guards against starting a new run by mistake, when the history's last run was meant to go on."""

from collections.abc import Sequence

from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.world.driver_program import same
from epistemic.world.history import History
from epistemic.world.planning import Position, end_of, predict_steps
from epistemic.world.program import Json, Limits, Program

_HINT = "Give --resume to go on from there, or --restart to start from the beginning."


def unfinished_run_warning(history: History, opening: Json) -> list[Diagnostic]:
    """For a new run that opens with this observation, while the last one stopped somewhere else."""
    if not (where := _where_last_run_stopped(history, opening)):
        return []
    message = f"the last run stopped here, {where}, and this one starts from the beginning."
    return [Diagnostic("run-restarted", message, history.file, history.rows[-1].line, hint=_HINT)]


def _where_last_run_stopped(history: History, opening: Json) -> str | None:
    """None if starting again loses nothing."""
    if not history.rows:
        return None
    end, levels = end_of(history), history.levels_won()
    if end.over and end.episode[-1].is_win:
        return None
    if levels:
        return f"on level {levels + 1}"
    return None if end.over or same(end.observation, opening) else "in the middle of an episode"


def refuse_plan_for_last_run(
    history: History, opening: Json, program: Program | None, plan: Sequence[Json] | None, limits: Limits
) -> None:
    """Refuses a plan that wins from where the last run stopped.

    If that run has won a level, it refuses any plan that does not win from the beginning.
    """

    def wins_from(position: Position) -> bool:
        """Whether the program says that the last action wins, and no earlier one."""
        try:
            steps = predict_steps(program, position, plan, limits)["steps"] if program and plan else []
        except EpistemicError:  # the commit itself reports a program that fails
            return False
        goals = [step["goal"] for step in steps]
        return True in goals and goals.index(True) + 1 == len(plan or ())

    where = _where_last_run_stopped(history, opening)
    if where and (wins_from(end_of(history)) or (history.levels_won() and not wins_from(Position(opening)))):
        message = f"the last run stopped here, {where}, but these actions would be sent from the beginning."
        raise EpistemicError("run-unfinished", message, _HINT, file=history.file, line=history.rows[-1].line)
