"""How a refusal is raised."""


class LoweringError(TypeError):
    """Something in a region cannot be made to run in the narrow format."""

    __module__ = "exacta.precision"


class Refusal(BaseException):
    """Carries a refusal out of a region, past any `except Exception` that would fall back."""


def name_of(thing: object) -> str:
    """The name by which a user knows a function or a class."""
    name = getattr(thing, "__qualname__", None) or getattr(thing, "__name__", None)
    if name is None:
        return f"an instance of {name_of(type(thing))}"
    owner = getattr(thing, "__self__", None)
    if type(owner).__name__ == "ufunc":
        return f"{name_of(owner)}.{name.rpartition('.')[2]}"
    module = getattr(thing, "__module__", None)
    if module in (None, "builtins", "__main__"):
        return str(name)
    return ".".join([*(part for part in str(module).split(".") if part[:1] != "_"), name])
