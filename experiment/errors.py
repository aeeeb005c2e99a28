"""The error that stops a session or an operator's command."""

from calibration.errors import CalibrationError
from experiment.record.errors import RecordError
from experiment.study.errors import StudyError
from model.errors import ModelError
from stimuli.errors import DataError, StimulusError


class SessionError(ValueError):
    """A session cannot start or go on. The message names the cause and what to do next."""


INPUT_ERRORS = (CalibrationError, DataError, ModelError, RecordError, SessionError, StimulusError, StudyError)
"""The errors whose message is all that the user needs to see."""
INPUT_OR_OS_ERRORS = (*INPUT_ERRORS, OSError)
"""Those, and what the system refuses, as with a full disk or a drive that is gone."""
