"""What the user is told of a bug in autopolicy."""

import os
import traceback


def report(error: Exception) -> str:
    """Names the error and where it arose. Its message may quote the call, and so stays out."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    cause = f"{type(error).__name__} in {os.path.basename(frame.filename)}, line {frame.lineno}"
    return f"autopolicy failed ({cause}). Tell the user, who can run `harness-doctor`."
