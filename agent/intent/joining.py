"""Joins the steps of neighbouring clauses where the two are a single act."""

from executors.plan import IT, THEM, Step

_GIVE_TEXT = ("summarize_text", "ask_knowledge", "use_tool", "run_code")


def repeated(step: Step, path: str) -> Step:
    """The same step for another file. What was meant for the first file alone is left out."""
    own = {"destination", "overwrite"}
    if step.intent == "create_file":
        own |= {"content", "about", "from_previous"}
    kept = {name: value for name, value in step.parameters.items() if name not in own}
    return Step(intent=step.intent, parameters=kept | {"path": path})


def join(steps: list[Step], step: Step) -> None:
    """Adds a step, or folds it into the last one where the two are a single act."""
    last = steps[-1] if steps else Step(intent="")
    new, old = step.parameters, last.parameters
    saves = step.intent in ("create_file", "append_text") and not (
        new.keys() & {"content", "about"}
    )
    refers = saves and (new.get("from_previous") or last.intent != "create_file")
    place = {name: new[name] for name in ("path", "folder", "overwrite") if name in new}
    is_empty_file = last.intent == "create_file" and old.keys() <= {"path", "folder", "overwrite"}
    moves = step.intent in ("move_file", "copy_file")
    if moves and steps and "path" not in new:
        if last.intent == step.intent and not old.keys() & {"destination", "folder"}:
            step = steps.pop().having(**new)
        else:
            step = step.having(path=IT)
    if moves and last.intent == "create_folder" and not new.keys() & {"destination", "folder"}:
        step = step.having(folder=IT)
    if step.intent == "again" and "path" in old and "path" in new:
        step = repeated(last, new["path"])
    if step == last and step.intent != "undo":
        return
    if step.intent == "amend" and last.intent in ("create_file", "create_folder", "write_code"):
        steps[-1] = last.having(**place)
    elif refers and last.intent == "write_code" and "path" not in old:
        steps[-1] = last.having(**place, **{"append": True} if step.intent == "append_text" else {})
    elif step.intent == "write_code" and is_empty_file and new.get("path", IT) == IT:
        code = {name: new[name] for name in new.keys() & {"task", "language"}}
        steps[-1] = Step(intent=step.intent, parameters=old | code)
    elif refers and last.intent == "general_chat":
        steps[-1] = Step(intent=step.intent, parameters=place | {"about": old["message"]})
    elif saves and last.intent in ("create_file", "append_text") and "path" not in old:
        content = {name: old[name] for name in old.keys() & {"content", "about", "from_previous"}}
        steps[-1] = Step(intent=step.intent, parameters=content | place)
    elif refers and last.intent == "edit_file" and "old" in old and "new" not in old:
        steps.append(Step(intent=step.intent, parameters=place | {"content": old["old"]}))
    elif refers and last.intent in _GIVE_TEXT:  # Mandarin and terse English drop the "it"
        steps.append(step.having(from_previous=True))
    elif (
        step.intent == "summarize_text"
        and last.intent == "use_tool"
        and new.get("path", IT) in (IT, THEM)
        and "text" not in new
    ):
        steps.append(Step(intent=step.intent, parameters={"from_previous": True}))
    else:
        steps.append(step)
