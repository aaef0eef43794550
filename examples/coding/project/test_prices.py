import unittest

from prices import share


class ShareTest(unittest.TestCase):
    def test_even(self) -> None:
        self.assertEqual(share(900, 3), [300, 300, 300])

    def test_no_cent_is_lost(self) -> None:
        self.assertEqual(share(1000, 3), [334, 333, 333])
