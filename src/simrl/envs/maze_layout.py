"""The rooms, doors and colours of a maze."""

import random
from itertools import product

import numpy as np

ROOM = 5
VIEW = ROOM + 2
MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))
WALL_COLOUR, GOAL_COLOUR = (96, 96, 96), (255, 215, 0)


class Layout:
    """A fixed square of `rooms` × `rooms` rooms of 5 × 5 cells, whose doors form a tree.

    The start is in the middle of a corner room, and the goal in the middle of the room that is most doors away.
    Stepping through a door leads to the first cell of the next room.

    Attributes:
        moves: (cells, 4), the cell that each action leads to.
        room_of_cell: (cells,).
        tile_of_cell: (cells, 2), its row and column in its room's picture.
        pictures: (rooms², 3, 7, 7) uint8, each room with its walls. The floors differ, and the noisy room's is black.
    """

    def __init__(self, rooms: int, seed: int = 0) -> None:
        # Python promises that `random()` never changes its sequence. NumPy's generators make no such promise.
        draw = random.Random(seed).random
        places = list(product(range(rooms), repeat=2))
        doors, depth = _grow_tree(places, [draw() for _ in range(len(places) * len(MOVES))])
        cells = list(product(range(len(places)), range(1, ROOM + 1), range(1, ROOM + 1)))
        number, middle = {cell: index for index, cell in enumerate(cells)}, VIEW // 2
        self.room_of_cell, self.tile_of_cell = np.array(cells)[:, 0], np.array(cells)[:, 1:]
        self.noisy_room, last_room = list(depth)[1], max(depth, key=depth.__getitem__)
        self.start, self.goal = number[0, middle, middle], number[last_room, middle, middle]

        floors = np.array([[20 + int(180 * draw()) for _ in range(3)] for _ in places], np.uint8)
        floors[self.noisy_room] = 0
        self.pictures = np.empty((len(places), 3, VIEW, VIEW), np.uint8)
        self.pictures[:] = np.array(WALL_COLOUR)[:, None, None]
        self.pictures[:, :, 1:-1, 1:-1] = floors[:, :, None, None]
        self.pictures[last_room, :, middle, middle] = GOAL_COLOUR
        self.moves = np.array(
            [
                [number.get((room, row + down, column + right), index) for down, right in MOVES]
                for index, (room, row, column) in enumerate(cells)
            ]
        )
        for (room, action), beyond in doors.items():
            step = np.array(MOVES[action])
            row, column = middle + middle * step
            self.pictures[room, :, row, column] = floors[room]
            threshold = (middle - 1) * step
            (row, column), (next_row, next_column) = middle + threshold, middle - threshold
            self.moves[number[room, row, column], action] = number[beyond, next_row, next_column]


def _grow_tree(places: list[tuple[int, ...]], costs: list[float]) -> tuple[dict[tuple[int, int], int], dict[int, int]]:
    """Prim's algorithm from room 0. Gives the room behind each (room, action), and each room's doors from the start."""
    doors, depth = {}, {0: 0}
    while len(depth) < len(places):
        _, room, action, beyond = min(
            (costs[room * len(MOVES) + action], room, action, places.index(place))
            for room in depth
            for action, (down, right) in enumerate(MOVES)
            if (place := (places[room][0] + down, places[room][1] + right)) in places
            and places.index(place) not in depth
        )
        # `MOVES` lists opposites in pairs.
        doors[room, action], doors[beyond, action ^ 1], depth[beyond] = beyond, room, depth[room] + 1
    return doors, depth
