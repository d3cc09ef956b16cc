"""The exceptions and warnings that structkern defines."""


class KernelOverflowError(OverflowError):
    """A kernel value does not fit the requested number type."""


class NotSeparableError(ValueError):
    """A hard margin was asked for, and no hyperplane separates the classes."""


class ItemError(TypeError, ValueError):
    """An item is not of the kind that the kernel takes.

    It is a ``ValueError`` too because scikit-learn's tools expect one for misshapen input.
    """


class GramWarning(UserWarning):
    """A training Gram matrix is one from which little can be learnt."""


class DeviceError(RuntimeError):
    """The GPU that was asked for is not there, or cannot be used."""


class ReadError(ValueError):
    """A data file is malformed or ambiguous. The message gives the file and the line."""


class ModelFileError(ValueError):
    """A file is not a model that this release can load."""
