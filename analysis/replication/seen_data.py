"""Whether people's data are new to a model, and so a test of it."""

from model.interface import Model


def names_as_fitted(model: Model, folder_name: str, *, from_sessions: bool) -> bool:
    """Whether the model says that it was fitted to, or designed on, the data in this folder.

    A built-in model names public data, which a folder of sessions is not, whatever it is called.
    """
    return folder_name in model.fitted_to and (bool(model.code) or not from_sessions)
