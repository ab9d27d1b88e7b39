"""Choose one name, or several, from thousands."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import ipywidgets as w

from rcwidgets.widgets.parts import box, button, reveal, styled

_MOST_MATCHES = 100
_MOST_CHIPS = 30


class Picker(w.Box):
    """A search box over a list. The search runs in the kernel, so the browser never gets the whole list.

    Text that matches no name, such as a pattern, can be chosen as typed.
    """

    def __init__(self, many: bool, on_change: Callable[[list[Any]], object], placeholder: str = "") -> None:
        self._many, self._on_change, self._placeholder = many, on_change, placeholder
        self._names: Sequence[str] = ()
        self._listing = False
        self.chosen: list[Any] = []
        self.search = w.Text(placeholder=placeholder)
        self.matches = styled(w.Select(options=(), value=None), "matches", "hidden")
        self._chips = box("chips")
        super().__init__([self._chips, self.search, self.matches])
        styled(self, "picker")
        self.search.observe(lambda _: self._list(), "value")
        self.search.on_msg(self._submitted)
        self.matches.observe(self._clicked, "value")

    def offer(self, names: Sequence[str]) -> None:
        if names != self._names:
            self._names = names
            self._list()

    def show(self, chosen: Sequence[Any]) -> None:
        if list(chosen) == self.chosen:
            return
        self.chosen, old = list(chosen), self._chips.children
        chips = [
            button(str(name), partial(self._remove, [name]), "chip", tooltip=f"Remove {name}")
            for name in self.chosen[:_MOST_CHIPS]
        ]
        if rest := self.chosen[_MOST_CHIPS:]:
            chips.append(button(f"{len(rest):,} more", partial(self._remove, rest), "chip"))
        self._chips.children = chips
        for chip in old:
            chip.close()
        self.search.placeholder = "" if self.chosen else self._placeholder
        self._list()

    def commit(self) -> None:
        """Choose what was typed and left in the box, unless it is only part of a name."""
        if (typed := self.search.value) and self.matches.options[:1] == (typed,):
            self.add(typed)

    def _list(self) -> None:
        typed = self.search.value
        words = typed.casefold().split()
        taken = set(self.chosen) if self._many else ()
        found = (n for n in self._names if n not in taken and all(word in n.casefold() for word in words))
        exact = [typed] if typed in self._names else []
        options = list(dict.fromkeys([*exact, *islice(found, _MOST_MATCHES)])) or [typed] * bool(words)
        self._listing = True
        with self.matches.hold_sync():
            self.matches.options, self.matches.rows = options, min(max(len(options), 2), 8)
            self.matches.value = None
        self._listing = False
        reveal(self.matches, bool(options))

    def _submitted(self, _: w.Widget, content: dict[str, Any], __: object) -> None:
        if content.get("event") == "submit" and self.search.value and self.matches.options:
            self.add(self.matches.options[0])
            self.search.blur()

    def _clicked(self, change: dict[str, Any]) -> None:
        if change["new"] is not None and not self._listing:
            self.add(change["new"])
            self.matches.blur()

    def add(self, name: str) -> None:
        self.search.value = ""
        self.show(list(dict.fromkeys([*self.chosen, name])) if self._many else [name])
        self._on_change(self.chosen)

    def _remove(self, names: list[Any]) -> None:
        self.show([name for name in self.chosen if name not in names])
        self._on_change(self.chosen)
