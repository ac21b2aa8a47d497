import os
import time


def misbehave(how):
    if how == "raise":
        raise ValueError("its own message")
    if how == "hang":
        time.sleep(60)
    if how == "die":
        os.kill(os.getpid(), 9)
    print("chatter")
    return "fine"


class FilterModule:
    def filters(self):
        return {"faulty": misbehave}
