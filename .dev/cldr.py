"""cldr.py FOLDER: writes the few facts that Steadfast needs from the "common" folder of CLDR."""
import gettext
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

common = Path(sys.argv[1])
version = re.search(r'cldrVersion CDATA #FIXED "([^"]+)"', (common / "dtd/ldml.dtd").read_text())[1]
credit = [f"Written by ./dev cldr from Unicode CLDR {version}, which is Copyright Unicode, Inc.",
          "Its terms are in CLDR-LICENSE, among Steadfast's CMake files."]


def elements(file, tag):
    return list(ElementTree.parse(common / f"supplemental/{file}.xml").iter(tag))


def relation(text):
    """A relation of a plural rule, for whole numbers: C, or True or False where it is constant."""
    operand, modulus, sign, ranges = re.fullmatch(r"(\w)(?: % (\d+))? (!?=) ([\d.,]+)", text).groups()
    ranges = [(int(each.split("..")[0]), int(each.split("..")[-1])) for each in ranges.split(",")]
    if operand not in "ni":  # the others count decimals, or are an exponent
        return any(low == 0 for low, _ in ranges) == (sign == "=")
    n = f"n%{modulus}" if modulus else "n"
    tests = [f"{n}=={low}" if low == high else f"({n}>={low} && {n}<={high})" for low, high in ranges]
    if len(tests) == 1 and "==" in tests[0]:
        return tests[0].replace("==", "==" if sign == "=" else "!=")
    either = tests[0] if len(tests) == 1 else f"({' || '.join(tests)})"
    return either if sign == "=" else f"!{either}"


def condition(text):
    ways = [[relation(each) for each in way.split(" and ")] for way in text.split(" or ")]
    return " || ".join(" && ".join(each for each in way if each is not True)
                       for way in ways if False not in way)


def plural_forms(rules):
    """The header of a catalogue, which is checked against the rules' own samples."""
    forms = [rule.text for rule in rules if "@integer" in rule.text]
    tests = [f"{condition(form.split('@')[0].strip())} ? {i} : " for i, form in enumerate(forms[:-1])]
    expression = f"{''.join(tests)}{len(tests)}"
    choose = gettext.c2py(expression)
    for i, form in enumerate(forms):
        for sample in re.split(r"[,~ ]+", form.split("@integer")[1].split("@")[0]):
            assert not sample.isdigit() or choose(int(sample)) == i, (form, sample)
    return f"nplurals={len(forms)}; plural=({expression});"


def table(declaration, rows):
    lines = [""]
    for row in rows:
        if len(lines[-1]) + len(row) > 94:
            lines.append("")
        lines[-1] += f" {row},"
    return f"{declaration} = {{\n" + "".join(f"   {line}\n" for line in lines) + "};\n"


def tag(name):
    parts = name.lower().split("_")
    return [parts[0], next((p for p in parts[1:] if len(p) == 4), ""),
            next((p for p in parts[1:] if len(p) < 4), "")]


def pairs(found):
    def spell(parts):
        return "{ " + ", ".join(f'"{part}"' for part in parts) + " }"
    return [f"{{ {spell(key)}, {spell(value)} }}" for key, value in sorted((tag(a), tag(b)) for a, b in found)]


plurals = elements("plurals", "pluralRules")
Path("framework/cmake/plurals.txt").write_text(
    "".join(f"# {line}\n" for line in credit)
    + "".join(f" {each.get('locales')} :{plural_forms(each)}\n" for each in plurals))

# CLDR knows of many more languages than it has locales for. Those are matched by name alone.
languages = {file.stem.split("_")[0] for file in (common / "main").glob("*.xml")}
languages |= {name for each in plurals for name in each.get("locales").split()}
aliases = {each.get("type"): each.get("replacement")
           for each in elements("supplementalMetadata", "languageAlias")
           if re.fullmatch("[a-z]{2,3}", each.get("type")) and tag(each.get("replacement"))[0] in languages
           and each.get("reason") not in ("overlong", "bibliographic")}
# The closest of all matches is between two names of one written language, such as no and nb.
aliases |= {each.get("supported"): each.get("desired") for each in elements("languageInfo", "languageMatch")
            if each.get("distance") == "1" and "_" not in each.get("desired")}
likely = [(each.get("from"), each.get("to")) for each in elements("likelySubtags", "likelySubtag")
          if tag(each.get("from"))[0] in languages - aliases.keys()]
scripts = [line.split("; ") for line in (common / "properties/scriptMetadata.txt").read_text().splitlines()
           if not line.startswith("#")]
right_to_left = sorted(row[0].lower() for row in scripts if row[6:7] == ["YES"])

Path("framework/src/i18n/cldr.inc").write_text(
    "/*\n" + "".join(f" * {line}\n" for line in credit) + " */\n\n"
    + table("static const tag_pair aliases[]", pairs(aliases.items())) + "\n"
    + table("static const tag_pair likely[]", pairs(likely)) + "\n"
    + table("static const char right_to_left[][5]", [f'"{name}"' for name in right_to_left]))
