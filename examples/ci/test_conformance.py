from toy_adapter import ToyAdapter

import loopcheck

TestToyEngine = loopcheck.suite(ToyAdapter())
