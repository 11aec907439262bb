"""Memory, sums, formulas, time, locking and the order of ties. Nothing here knows of text or tables."""

include "base/id_lists.pyx"
include "base/rank_order.pyx"
include "base/clock.pyx"
include "base/guard.pyx"
include "base/arrow_stream.pyx"
include "base/values.pyx"
include "base/evidence.pyx"
