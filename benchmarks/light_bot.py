"""Does what a bot of the Node peer does: looks 10 times a second, and changes a key twice."""

from vimp_tui import Bot


class LightBot(Bot):
    respawns = False  # it has its own pace for that

    def init(self):
        self.inputs = self.seen = 0

    def tick(self, frame, act):
        self.seen += len(frame.world.actors)
        if (frame.tick + self.index) % 5:
            return
        (act.release if frame.held else act.press)(frame.steering.left)
        self.inputs += 1
        if self.inputs % 10 == 0:
            act.tap(frame.steering.respawn or frame.steering.fire)
