"""The words on the cards: a pool for each language."""

from typing import Literal

Language = Literal["en", "ms"]

# Short, easy to picture and unlike one another in both languages.
_TRANSLATIONS = {
    "Moon": "Bulan",
    "Cat": "Kucing",
    "River": "Sungai",
    "Fire": "Api",
    "Horse": "Kuda",
    "Rain": "Hujan",
    "Door": "Pintu",
    "Fish": "Ikan",
    "Tree": "Pokok",
    "Egg": "Telur",
    "Boat": "Perahu",
    "Bread": "Roti",
    "Cloud": "Awan",
    "Hat": "Topi",
    "Bee": "Lebah",
    "Sea": "Laut",
    "Milk": "Susu",
    "Mirror": "Cermin",
    "Wind": "Angin",
    "Duck": "Itik",
}
POOLS: dict[Language, tuple[str, ...]] = {
    "en": tuple(_TRANSLATIONS),
    "ms": tuple(_TRANSLATIONS.values()),
}
