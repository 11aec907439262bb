"""Exact rankings without a scan, and the stream that keeps a corpus and its rankings in step."""

include "topk/epoch.pyx"
include "topk/ties.pyx"
include "topk/candidates.pyx"
include "topk/index.pyx"
include "topk/text_stream.pyx"
