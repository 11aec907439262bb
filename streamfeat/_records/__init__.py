"""The step from records to what an estimator learns, which the command, Dask and Kafka share.

`Fields` makes `Events` of records, `Leaps` takes out those whose time cannot be believed, and `Events.teach`
hands the rest to an estimator. All of it goes a batch at a time, with the results of a row at a time.

"""

from .events import Events, Reject
from .fields import Fields
from .leaps import Leaps

__all__ = ["Events", "Fields", "Leaps", "Reject"]
