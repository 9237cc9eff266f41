"""Turns the types, bounds and generics of rustdoc's JSON back into Rust source."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Json = Any


class Unnameable(Exception):
    """Another crate cannot write this path, as with a sealed trait."""


def variant(value: Json) -> tuple[str, Json]:
    """The tag and the contents of one of rustdoc's enums."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def angled(parts: Iterable[str]) -> str:
    inside = ", ".join(parts)
    return f"<{inside}>" if inside else ""


def tupled(parts: Iterable[str]) -> str:
    items = list(parts)
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


@dataclass(frozen=True)
class Generics:
    """Declared parameters, the arguments that pass them on, and their bounds."""

    params: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    predicates: tuple[str, ...] = ()

    def __add__(self, other: "Generics") -> "Generics":
        def union(a: tuple[str, ...], b: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(a + b))

        return Generics(
            union(self.params, other.params),
            union(self.args, other.args),
            union(self.predicates, other.predicates),
        )

    @property
    def declared(self) -> str:
        return angled(sorted(self.params, key=lambda param: not param.startswith("'")))

    @property
    def where(self) -> str:
        return f" where {', '.join(self.predicates)}" if self.predicates else ""


@dataclass(frozen=True)
class Syntax:
    """`paths` has the public path of each id. `Self` and an elided lifetime can be given names."""

    paths: dict[int, str] = field(repr=False)
    this: str = "Self"
    elided: str = "'_"

    def lifetime(self, name: str | None) -> str:
        return self.elided if name in (None, "'_") else str(name)

    def path(self, path: Json, constraints: Iterable[str] = ()) -> str:
        if path["id"] not in self.paths:
            raise Unnameable(path["path"])
        return self.paths[path["id"]] + self.arguments(path["args"], constraints)

    def arguments(self, args: Json, more: Iterable[str] = ()) -> str:
        match variant(args or "none"):
            case "parenthesized", call:
                inner = Syntax(self.paths, self.this)
                inputs = ", ".join(map(inner.type, call["inputs"]))
                return f"({inputs}){inner.output(call['output'])}"
            case "angle_bracketed", given:
                constraints = map(self.constraint, given["constraints"])
                return angled([*map(self.argument, given["args"]), *constraints, *more])
        return angled(more)

    def argument(self, arg: Json) -> str:
        match variant(arg):
            case "lifetime", name:
                return self.lifetime(name)
            case "const", constant:
                return str(constant["expr"])
        return self.type(arg["type"])

    def constraint(self, constraint: Json) -> str:
        match variant(constraint["binding"]):
            case "equality", term:
                return f"{constraint['name']} = {self.type(term['type'])}"
        return f"{constraint['name']}: {self.bounds(constraint['binding']['constraint'])}"

    def output(self, type: Json) -> str:
        return f" -> {self.type(type)}" if type else ""

    def type(self, type: Json) -> str:
        match variant(type):
            case "generic", "Self":
                return self.this
            case "primitive" | "generic", name:
                return str(name)
            case "resolved_path", path:
                return self.path(path)
            case "tuple", members:
                return tupled(map(self.type, members))
            case "slice", element:
                return f"[{self.type(element)}]"
            case "array", array:
                return f"[{self.type(array['type'])}; {array['len']}]"
            case "borrowed_ref", ref:
                lifetime = f"{self.lifetime(ref['lifetime'])} ".removeprefix("'_ ")
                target = self.type(ref["type"])
                if target.startswith(("dyn ", "impl ")) and "+" in target:
                    target = f"({target})"
                return f"&{lifetime}{'mut ' * ref['is_mutable']}{target}"
            case "raw_pointer", pointer:
                return (
                    f"*{'mut' if pointer['is_mutable'] else 'const'} {self.type(pointer['type'])}"
                )
            case "impl_trait", bounds:
                return f"impl {self.bounds(bounds)}"
            case "dyn_trait", dyn:
                traits = [self.path(each["trait"]) for each in dyn["traits"]]
                return "dyn " + " + ".join(filter(None, [*traits, dyn["lifetime"]]))
            case "qualified_path", path:
                owner, name = self.type(path["self_type"]), path["name"]
                if path["trait"] and path["trait"]["id"] in self.paths:
                    owner = f"<{owner} as {self.path(path['trait'])}>"
                elif "generic" not in path["self_type"]:
                    raise Unnameable(name)
                return f"{owner}::{name}{self.arguments(path['args'])}"
        raise NotImplementedError(type)

    def bound(self, bound: Json) -> str:
        match variant(bound):
            case "outlives", lifetime:
                return str(lifetime)
            case "use", captured:
                return f"use<{', '.join(variant(each)[1] for each in captured)}>"
        trait = bound["trait_bound"]
        binder = self.generics({"params": trait["generic_params"]}).declared
        maybe = "?" * (trait["modifier"] == "maybe")
        return f"{binder and f'for{binder} '}{maybe}{self.path(trait['trait'])}"

    def bounds(self, bounds: Json) -> str:
        return " + ".join(map(self.bound, bounds))

    def generics(self, generics: Json) -> Generics:
        params, args, predicates = [], [], []
        for param in generics["params"]:
            name, (kind, about) = param["name"], variant(param["kind"])
            if about.get("is_synthetic"):
                continue
            params.append(f"const {name}: {self.type(about['type'])}" if kind == "const" else name)
            args.append(name)
            if bounds := self.bounds(about.get("bounds", [])) or " + ".join(
                about.get("outlives", [])
            ):
                predicates.append(f"{name}: {bounds}")
        for predicate in generics.get("where_predicates", []):
            about = predicate["bound_predicate"]
            predicates.append(f"{self.type(about['type'])}: {self.bounds(about['bounds'])}")
        return Generics(tuple(params), tuple(args), tuple(predicates))
