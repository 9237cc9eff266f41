"""Writes this folder's fixtures with the installed package. It is run at a release."""

import inspect
import json
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import exacta
import numpy as np

HERE = Path(__file__).parent
# Every type holds these exactly, and none holds their total.
X = [2048.0, 1.0, -0.333251953125, 2.0**-24, 60000.0, 0.5]
Y = [3.0, -0.25, 2.0**-24, 2.0**-24, 1024.0, 7.0]


def members(owner: Any, path: str) -> Iterator[tuple[str, Any]]:
    for name in getattr(owner, "__all__", None) or vars(owner):
        member = getattr(owner, name)
        is_operator = name.endswith("__") and inspect.isfunction(member)
        if is_operator or not name.startswith("_"):
            yield f"{path}{name}", member
            if inspect.ismodule(member) or inspect.isclass(member):
                yield from members(member, f"{path}{name}.")


def describe(member: Any) -> str:
    """A function's parameters as Python source, a class's bases, or else the kind of member."""
    if inspect.isclass(member):
        return "class " + " ".join(base.__name__ for base in member.__mro__[1:])
    if not callable(member):
        return type(member).__name__
    bare = [it.replace(annotation=it.empty) for it in inspect.signature(member).parameters.values()]
    return str(inspect.Signature(bare)).replace("<class 'numpy.", "np.").replace("'>", "")


def saved() -> Iterator[dict[str, str]]:
    for dtype in ("float16", "float32", "float64"):
        x, y = np.array(X, dtype), np.array(Y, dtype)
        for kind in ("sum", "dot", "moments"):
            total = exacta.Accumulator(dtype, kind)
            total = total.add_products(x, y) if kind == "dot" else total.add(x)
            state = total.to_bytes().hex()
            yield {"dtype": dtype, "kind": kind, "how": "bytes", "hex": state}
            # The oldest protocol, and the default of the oldest Python that is supported.
            for protocol in (0, 4) if dtype == "float16" else (4,):
                pickled = pickle.dumps(total, protocol).hex()
                yield {"dtype": dtype, "kind": kind, "how": f"pickle {protocol}", "hex": pickled}


if __name__ == "__main__":
    names = {path: describe(member) for path, member in members(exacta, "")}
    names["__version__"] = describe(exacta.__version__)
    (HERE / "names.json").write_text(json.dumps(names, indent=1) + "\n")
    # What an earlier release saved must still open, so each release has a file of its own.
    with (HERE / f"saved-{exacta.__version__}.json").open("x") as file:
        print(json.dumps({"x": X, "y": Y, "saved": list(saved())}, indent=1), file=file)
