import time

import shim


def compute():
    end = time.thread_time() + 0.01
    while time.thread_time() < end:
        sum(range(100000))


for number in range(3):
    with shim.range("step"):
        compute()
        time.sleep(0.02)
        shim.counter("steps done", number)
