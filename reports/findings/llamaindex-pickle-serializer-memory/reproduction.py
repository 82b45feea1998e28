"""llamaindex 2.26.1: reading back a short event should take little memory, but takes about 400 MB."""

import tracemalloc

from workflows.context.serializers import PickleSerializer
from workflows.events import HumanResponseEvent

text = "Please approve the invoice of the supplier. " * 6 + "Order 77777777777 is due this coming Friday at 10 am."
serializer = PickleSerializer()
saved = serializer.serialize(HumanResponseEvent(response=text))
tracemalloc.start()
serializer.deserialize(saved)
megabytes = tracemalloc.get_traced_memory()[1] // 2**20
assert megabytes < 10, megabytes
