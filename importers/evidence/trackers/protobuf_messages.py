"""Builds protobuf message classes from a short table of fields.

TensorBoard and W&B write protobuf. Declaring the few fields that are read spares installing either package.
"""

from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto


def message_classes(messages: Mapping[str, Mapping[str, tuple[int, str]]]) -> dict[str, Any]:
    """Each field has its number and its type: a scalar such as `int64`, or a message. `[]` marks a list."""
    file = descriptor_pb2.FileDescriptorProto(name="messages.proto", syntax="proto2")  # which has HasField
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for field_name, (number, declared) in fields.items():
            type = declared.removesuffix("[]")
            label = _Field.LABEL_OPTIONAL if type == declared else _Field.LABEL_REPEATED
            field = message.field.add(name=field_name, number=number, label=label)
            if type in messages:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{type}"
            else:
                field.type = _Field.Type.Value(f"TYPE_{type.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in messages}
