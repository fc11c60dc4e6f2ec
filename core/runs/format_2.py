"""The migration from format 2, whose model kept each target's verdict as sentences."""

from freight.core.contract.views import State


def migrated_model(state: State) -> State:
    name = state["spec"]["name"]
    for target in state["series"]:
        sentences = target.pop("verdict")
        target["beaten"] = [
            baseline
            for baseline in ("naive", "ar", "curve")
            if any(sentence.startswith(f"{name} beats {baseline}:") for sentence in sentences)
        ]
    return state
