"""Prints api.md from the docstrings. `make reference` writes it, and a test keeps it current."""

import inspect
import re
from functools import cached_property

import fastrust as fr
from fastrust.online.river import RiverClassifier

HEAD = """# API reference

Built from the docstrings by `make reference`. `fr` is `import fastrust as fr`. Every model also has
scikit-learn's `get_params` and `set_params`, and can be cloned and pickled."""
SECTIONS = {
    "Trust": "trust",
    "Links": "links",
    "Streams": "online",
    "Recommending": "recommend",
    "Ratings": "ratings",
    "Graphs": "graph",
    "Kernel space": "kernel_space",
    "Plain estimators": "learners",
    "Files": "io",
    "Evaluation": "evaluation",
    "Data": "datasets",
    "Saved models": "_core",
    "Back ends": "_compute",
}
#: Public to the rest of the package, but in terms of node numbers instead of users' ids.
INNER = {"adjacency", "ids", "locate", "sources", "targets"}


def public_names():
    for name in fr.__all__:
        value = getattr(fr, name)
        if not inspect.ismodule(value):
            yield f"fr.{name}", value
            continue
        for inner in value.__all__:
            if callable(getattr(value, inner)) and inner not in fr.__all__:
                yield f"fr.{name}.{inner}", getattr(value, inner)
    yield "fastrust.online.river.RiverClassifier", RiverClassifier


def signature(function):
    plain = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(plain))


def as_markdown(docstring):
    """NumPy's sections as lists, and each run of examples as a block."""
    text = inspect.cleandoc(docstring or "").replace("Examples\n--------\n", "")
    prose, mark, examples = text.partition(">>> ")
    prose = re.sub(r"^(\w+)\n-+\n", r"\1:\n\n", prose, flags=re.MULTILINE)
    prose = re.sub(r"^(\w[\w, ]*)\n    ", r"- `\1`: ", prose, flags=re.MULTILINE)
    prose = re.sub(r"^    ", "  ", prose, flags=re.MULTILINE).strip()
    return [prose] * bool(prose) + [f"```pycon\n{mark}{examples}\n```"] * bool(examples)


def members(cls, described):
    """Its own methods in full. Those that an earlier class has described are only named."""
    shared = {}
    for name in sorted(set(dir(cls)) - INNER):
        owners = [base for base in cls.__mro__ if name in vars(base)]
        if name[0] == "_" or not owners or not owners[0].__module__.startswith("fastrust"):
            continue
        member = vars(owners[0])[name]
        is_method = inspect.isfunction(member) and member.__module__.startswith("fastrust")
        if not is_method and not isinstance(member, property | cached_property):
            continue
        first = described.setdefault(member, cls.__name__)
        if first != cls.__name__:
            shared.setdefault(first, []).append(f"`{name}`")
        else:
            yield f"**`.{name}{signature(member) if is_method else ''}`**"
            yield from as_markdown(member.__doc__)
    for first, names in shared.items():
        yield f"As in `{first}`: {', '.join(names)}."


def reference():
    parts, described, named = [HEAD], {}, list(public_names())
    recommended_first = sorted(named, key=lambda item: not re.search("Predictor|Online", item[0]))
    for title, package in SECTIONS.items():
        parts.append(f"## {title}")
        for name, value in recommended_first:
            if value.__module__.split(".")[1] == package:
                parts += [f"### {name}", f"`{value.__name__}{signature(value)}`"]
                parts += as_markdown(value.__doc__)
                parts += members(value, described) if inspect.isclass(value) else []
    assert sum(part.startswith("### ") for part in parts) == len(named), "a section is missing"
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
