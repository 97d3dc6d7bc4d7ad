"""The formats that a suite can choose or extend."""

from lit._alight import missing
from lit.formats.base import ExecutableTest, FileBasedTest, OneCommandPerFileTest, TestFormat
from lit.formats.googletest import GoogleTest
from lit.formats.shtest import ShTest

__all__ = [
    "ExecutableTest",
    "FileBasedTest",
    "GoogleTest",
    "OneCommandPerFileTest",
    "ShTest",
    "TestFormat",
]


def __getattr__(name: str) -> object:
    raise missing.attribute(__name__, name)
