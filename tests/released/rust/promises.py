"""For each promise of a crate, a line of Rust that compiles only while the promise is kept."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from syntax import Generics, Json, Syntax, Unnameable, angled, tupled, variant

PRELUDE = """AsMut AsRef Box Clone Copy Default Eq ExactSizeIterator Extend Fn FnMut FnOnce From
    FromIterator Into IntoIterator Iterator Option Ord PartialEq PartialOrd Send Sized String Sync
    TryFrom Vec""".split()
# The compiler's other auto traits and markers are unstable, or were never meant as promises.
UNPROMISED = "Freeze RefUnwindSafe StructuralPartialEq TrivialClone Unpin UnsafeUnpin UnwindSafe"
NONE = Generics()


@dataclass(frozen=True)
class Implements:
    """It is kept apart from its text, so that all the traits of a type can share a line."""

    generics: Generics
    type: str
    trait: str


Pin = str | Implements


def function(generics: Generics, params: str, output: str, body: str, prefix: str = "") -> str:
    output = output and f" -> {output}"
    return f"{prefix}fn f{generics.declared}({params}){output}{generics.where} {{ {body} }}"


def foreign_path(path: list[str]) -> str:
    """Where another crate offers an item. Rustdoc gives only where the item is defined."""
    match path:
        case ["core", "result", "Result"]:
            return "Result"
        case ["core" | "alloc" | "std", module, *_, name]:
            return name if name in PRELUDE else f"std::{module}::{name}"
        case ["fixed", "types", *_]:
            return "::".join(path)
    return f"{path[0]}::{path[-1]}"


class Crate:
    """One crate's rustdoc JSON. `known` has the public paths of the crates read before it."""

    def __init__(self, document: Json, known: dict[str, str]) -> None:
        self.items = {int(id): item for id, item in document["index"].items()}
        self.origins = {int(id): about for id, about in document["paths"].items()}
        root = self.items[document["root"]]
        self.exports = sorted(self.walk(root, root["name"]), key=lambda it: (len(it[0]), it[0]))
        paths = {
            id: known.get("::".join(about["path"])) or foreign_path(about["path"])
            for id, about in self.origins.items()
            if about["crate_id"] != 0
        }
        for path, id in self.exports:
            paths.setdefault(id, path)
            if id in self.origins:
                known.setdefault("::".join(self.origins[id]["path"]), paths[id])
        self.syntax = Syntax(paths)

    def walk(self, module: Json, path: str) -> Iterator[tuple[str, int]]:
        for item in self.each(module["inner"]["module"]["items"]):
            if use := item["inner"].get("use"):
                if use["is_glob"]:
                    yield from self.walk(self.items[use["id"]], path)
                    continue
                name, id = use["name"], use["id"]
            else:
                name, id = item["name"], item["id"]
            yield f"{path}::{name}", id
            if id in self.items and "module" in self.items[id]["inner"]:
                yield from self.walk(self.items[id], f"{path}::{name}")

    def each(self, ids: list[int | None]) -> list[Json]:
        return [self.items[id] for id in ids if id in self.items]

    def pins(self) -> Iterator[Pin]:
        for path, id in sorted(self.exports):
            yield f"use {path};"
            item = self.items.get(id)
            if item is None or item["crate_id"] != 0:
                yield from self.reexport(path, id)
                continue
            match variant(item["inner"]):
                case "function", about:
                    yield self.call(self.syntax, NONE, path, about)
                case "constant", about:
                    yield from self.constant(self.syntax, NONE, path, about["type"], about["const"])
                case "type_alias", about:
                    yield self.alias(path, about)
                case "trait", about:
                    yield from self.trait(path, about)
                case "struct" | "enum", _:
                    yield from self.data(path, item)
                case kind, _ if kind != "module":
                    raise NotImplementedError(kind)
        for item in self.items.values():
            about = item["inner"].get("impl")
            if about and item["crate_id"] == 0 and not about["blanket_impl"]:
                with suppress(Unnameable):
                    yield from self.trait_impl(about) if about["trait"] else self.methods(about)

    def reexport(self, path: str, id: int) -> Iterator[Pin]:
        # The JSON lacks the generics of another crate's type, so they are left to inference.
        original = self.syntax.paths[id]
        args = "<f32>" if original == "num_complex::Complex" else ""
        yield function(NONE, f"x: {path}{args}", original + args, "x")

    def call(self, syntax: Syntax, outer: Generics, path: str, about: Json) -> str:
        """A caller, so a looser bound or a new `const` passes and a stricter signature fails."""
        own, params, output = self.signature(syntax, about)
        types = angled(arg for arg in own.args if not arg.startswith("'"))
        arguments = ", ".join(f"a{index}" for index in range(len(about["sig"]["inputs"])))
        body = f"{path}{types and '::'}{types}({arguments})"
        if about["header"]["is_unsafe"]:
            body = f"unsafe {{ {body} }}"
        return function(outer + own, params, output, body, "const " * about["header"]["is_const"])

    def signature(self, syntax: Syntax, about: Json) -> tuple[Generics, str, str]:
        generics, inputs = syntax.generics(about["generics"]), about["sig"]["inputs"]
        types = [syntax.type(type) for _, type in inputs]
        output = syntax.type(about["sig"]["output"]) if about["sig"]["output"] else ""
        # Outside a method, the result's lifetime is not taken from the receiver unless it is named.
        if inputs and inputs[0][0] == "self" and re.search(r"&(?!')|'_", output):
            borrowing = replace(syntax, elided="'this")
            generics += Generics(("'this",))
            types[0], output = borrowing.type(inputs[0][1]), borrowing.type(about["sig"]["output"])
        return generics, ", ".join(f"a{at}: {type}" for at, type in enumerate(types)), output

    def constant(
        self, syntax: Syntax, generics: Generics, path: str, type: Json, value: Json
    ) -> Iterator[Pin]:
        name = replace(syntax, elided="'static").type(type)
        yield function(generics, "", name, path, "const ")
        literal = value["value"] if isinstance(value, dict) else value
        if not generics.params and re.fullmatch(r"-?\d\w*", literal or ""):
            yield f"assert!({path} == {literal});"

    def alias(self, path: str, about: Json) -> str:
        generics = self.syntax.generics(about["generics"])
        if generics.params:
            # An alias has no bounds, so it takes those that its target puts on the same names.
            target = self.items[about["type"]["resolved_path"]["id"]]
            bounds = self.syntax.generics(variant(target["inner"])[1]["generics"]).predicates
            kept = tuple(bound for bound in bounds if bound.split(":")[0] in generics.args)
            generics += Generics(predicates=kept)
        target = self.syntax.type(about["type"])
        return function(generics, f"x: {path}{angled(generics.args)}", target, "x")

    def data(self, path: str, item: Json) -> Iterator[Pin]:
        kind, about = variant(item["inner"])
        generics = self.syntax.generics(about["generics"])
        this = path + angled(generics.args)
        if (first := self.syntax.paths[item["id"]]) != path:
            yield function(generics, f"x: {this}", first + angled(generics.args), "x")
            return
        defaults = {
            param["name"]: default if isinstance(default, str) else self.syntax.type(default)
            for param in about["generics"]["params"]
            if (default := variant(param["kind"])[1].get("default"))
        }
        if defaults:
            given = [it for it in about["generics"]["params"] if it["name"] not in defaults]
            fewer = self.syntax.generics({"params": given})
            spelt = path + angled(defaults.get(arg, arg) for arg in generics.args)
            yield function(fewer, f"x: {path}{angled(fewer.args)}", spelt, "x")
        if kind == "struct":
            yield from self.fields(generics, this, path, item, about["kind"])
            return
        variants = self.each(about["variants"])
        for each in variants:
            shape = each["inner"]["variant"]["kind"]
            yield from self.fields(generics, this, f"{path}::{each['name']}", each, shape)
        if "non_exhaustive" not in item["attrs"] and not about["has_stripped_variants"]:
            arms = " ".join(f"{path}::{each['name']} {{ .. }} => ()," for each in variants)
            yield function(generics, f"x: {this}", "", f"match x {{ {arms} }}")
        if variants and all(each["inner"]["variant"]["kind"] == "plain" for each in variants):
            value, checks = -1, []
            for each in variants:
                explicit = each["inner"]["variant"]["discriminant"]
                value = int(explicit["value"]) if explicit else value + 1
                checks.append(f"{path}::{each['name']} as isize == {value}")
            yield f"assert!({' && '.join(checks)});"

    def fields(
        self, generics: Generics, this: str, path: str, item: Json, shape: Json
    ) -> Iterator[Pin]:
        """A constructor where a user can write one, and else a pattern of the public fields."""
        kind, about = variant(shape)
        ids = about["fields"] if isinstance(about, dict) else about or []
        private = None in ids or (isinstance(about, dict) and about["has_stripped_fields"])
        syntax, fields = replace(self.syntax, this=this), self.each(ids)
        types = [syntax.type(each["inner"]["struct_field"]) for each in fields]
        names = [f"a{at}" for at in range(len(fields))]
        named = ", ".join(f"{each['name']}: a{at}" for at, each in enumerate(fields))
        if not private and "non_exhaustive" not in item["attrs"]:
            params = ", ".join(f"a{at}: {type}" for at, type in enumerate(types))
            rest = f"({', '.join(names)})" if kind == "tuple" else about and f" {{ {named} }}"
            yield function(generics, params, this, path + (rest or ""))
        elif fields or "variant" in item["inner"]:
            pattern = f"{path} {{ {named}{named and ', '}.. }}"
            body = f"match x {{ {pattern} => {tupled(names)}, _ => panic!() }}"
            yield function(generics, f"x: {this}", tupled(types), body)

    def methods(self, about: Json) -> Iterator[Pin]:
        syntax, generics = self.header(about)
        for item in self.each(about["items"]):
            yield from self.member(syntax, generics, f"<{syntax.this}>::{item['name']}", item)

    def member(self, syntax: Syntax, generics: Generics, path: str, item: Json) -> Iterator[Pin]:
        match variant(item["inner"]):
            case "function", about:
                yield self.call(syntax, generics, path, about)
            case "assoc_const", about:
                yield from self.constant(syntax, generics, path, about["type"], about["value"])
            case "assoc_type", about:
                yield function(generics, f"_: &{path}", "", "")
                yield from self.implied(syntax, generics, path, about["bounds"])

    def header(self, about: Json) -> tuple[Syntax, Generics]:
        """The `Self` and the generics of an impl block, with its elided lifetimes named."""
        naming = replace(self.syntax, elided="'any")
        syntax = replace(self.syntax, this=naming.type(about["for"]))
        own = about["generics"]
        if about["is_synthetic"]:
            # Rustdoc leaves out the type's own bounds, and may spell out sealed ones that hold anyway.
            owner = variant(self.items[about["for"]["resolved_path"]["id"]]["inner"])[1]
            plain = [p for p in own["where_predicates"] if "generic" in variant(p)[1]["type"]]
            generics = syntax.generics(owner["generics"])
            generics += syntax.generics({"params": [], "where_predicates": plain})
        else:
            generics = syntax.generics(own)
        if "'any" in syntax.this + (naming.path(about["trait"]) if about["trait"] else ""):
            generics += Generics(("'any",))
        return syntax, generics

    def trait_impl(self, about: Json) -> Iterator[Pin]:
        if about["is_negative"] or about["trait"]["path"] in UNPROMISED.split():
            return
        syntax, generics = self.header(about)
        naming = replace(syntax, elided="'any")
        types = [
            f"{item['name']} = {naming.type(item['inner']['assoc_type']['type'])}"
            for item in self.each(about["items"])
            if "assoc_type" in item["inner"]
        ]
        yield Implements(generics, syntax.this, naming.path(about["trait"], types))

    def implied(self, syntax: Syntax, generics: Generics, type: str, bounds: Json) -> Iterator[Pin]:
        for bound in bounds:
            with suppress(Unnameable):
                yield Implements(generics, type, syntax.bound(bound))

    def trait(self, path: str, about: Json) -> Iterator[Pin]:
        if about["generics"]["params"]:
            raise NotImplementedError(f"the generic trait {path}")
        syntax = replace(self.syntax, this="This")
        generics = Generics(("This",), ("This",), (f"This: {path}",))
        yield from self.implied(syntax, generics, "This", about["bounds"])
        for item in self.each(about["items"]):
            yield from self.member(syntax, generics, f"<This as {path}>::{item['name']}", item)
        if about["is_dyn_compatible"] and self.is_implementable(about):
            yield function(NONE, f"_: &dyn {path}", "", "")
        if self.is_implementable(about):
            yield from self.implementations(path, about)

    def is_implementable(self, trait: Json) -> bool:
        ids = [it["trait_bound"]["trait"]["id"] for it in trait["bounds"] if "trait_bound" in it]
        inherited = (self.is_implementable(it["inner"]["trait"]) for it in self.each(ids))
        return all(id in self.syntax.paths for id in ids) and all(inherited)

    def implementations(self, path: str, about: Json) -> Iterator[Pin]:
        """A user's impl with the required methods alone, and one that overrides the others too."""
        methods = {it["name"]: it["inner"]["function"] for it in self.each(about["items"])}
        bodies = {}
        for name, method in methods.items():
            generics, signature = self.syntax.generics(method["generics"]), method["sig"]
            params = ", ".join(f"{arg}: {self.syntax.type(t)}" for arg, t in signature["inputs"])
            head = (
                f"fn {name}{generics.declared}({params}){self.syntax.output(signature['output'])}"
            )
            bodies[name] = f"{head}{generics.where} {{ panic!() }}"
        required = [name for name, method in methods.items() if not method["has_body"]]
        bounds = self.syntax.bounds(about["bounds"])
        for names in (required, list(methods)):
            head = (
                f"struct Own<T>(T); impl<T> {path} for Own<T>{bounds and ' where Self: '}{bounds}"
            )
            yield f"{head} {{ {' '.join(bodies[name] for name in names)} }}"
