"""Describes a msgspec type by the names that it is stored under, whatever its classes are called."""

import msgspec
from msgspec import inspect


def describe(root):
    """Returns a set of lines, each a path and one fact about what is stored there.

    For example: `<AttemptFailed>.failure.category may be "timeout"`. A tag stands in angle brackets.
    """
    return set(_facts(inspect.type_info(root), ""))


def _facts(info, path):
    match info:
        case inspect.UnionType():
            for member in info.types:
                yield from _facts(member, path)
        case inspect.StructType():
            yield from _struct_facts(info, path)
        case inspect.LiteralType():
            for value in info.values:
                yield f"{path} may be {_json(value)}"
        case inspect.DictType():
            yield from _facts(info.value_type, f"{path}.*")
        case inspect.CollectionType():
            yield from _facts(info.item_type, f"{path}[]")
        case inspect.TupleType():
            for position, item in enumerate(info.item_types):
                yield from _facts(item, f"{path}[{position}]")
        case _:
            yield f"{path} may be {type(info).__name__.removesuffix('Type').lower()}"


def _struct_facts(struct, path):
    if struct.tag:
        path += f"<{struct.tag}>"
        yield f"{path} is tagged in {struct.tag_field}"
    for field in struct.fields:
        field_path = f"{path}.{field.encode_name}"
        if field.required:
            yield f"{field_path} is required"
        elif struct.cls.__struct_config__.omit_defaults and _has_plain_default(field):
            # The journal leaves this value out, so another default would change what old runs say.
            yield f"{field_path} defaults to {_json(field.default)}"
        yield from _facts(field.type, field_path)


def _has_plain_default(field):
    return field.default is not msgspec.NODEFAULT and not isinstance(field.default, msgspec.Struct)


def _json(value):
    return msgspec.json.encode(value).decode()
