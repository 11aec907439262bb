"""Running as a service: metrics, and following the directory of Kafka workers."""
