"""What a stream's samples mean: their rate, centre and time, as users state and radios tag them.

Every block, `serve` and the recordings keep their clock and part their streams through here.
"""

from paralimr.stream.clock import Clock, Settings
from paralimr.stream.receiver import Receiver
from paralimr.stream.tags import Announcement, announcement_of, split_at

__all__ = ["Announcement", "Clock", "Receiver", "Settings", "announcement_of", "split_at"]
