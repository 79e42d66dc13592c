"""Names for the demo's generated raters, so that its pages read as they do among friends."""

_NAMES = (
    "Ada Ben Cleo Dev Elif Finn Gita Hugo Ines Jun Kofi Lena Milo Nadia Omar Pia Quinn Rosa Sami"
    " Tess Uma Vik Wren Ximena Yuki Zoe Arlo Bea Chen Dara Emil Farah Gus Hana Ivo Jade Kai Lior"
    " Mei Noor"
)


def first_name(number: int) -> str:
    names = _NAMES.split()
    lap, place = divmod(number, len(names))
    return f"{names[place]} {lap + 1}" if lap else names[place]
