"""Prints what Python's zoneinfo makes of days, weeks and months, for the quota calendar's test.

Each line is: ZONE UNIT NAME START END, with the times in seconds. The days are those around each
change of the clocks, and one more in each year.
"""
import random
import sys
from datetime import date, datetime, timedelta, timezone
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

DAY = timedelta(days=1)

# These have changed their clocks at or across midnight, by odd amounts, or by a whole day.
ODD = """America/Havana America/Santiago America/Sao_Paulo America/St_Johns America/Nuuk Asia/Beirut
Asia/Gaza Asia/Kathmandu Africa/Cairo Africa/Casablanca Atlantic/Azores Australia/Lord_Howe
Europe/Berlin Europe/Dublin Pacific/Apia Pacific/Kiritimati Antarctica/Troll""".split()


def midnight(day):
    return int(datetime(day.year, day.month, day.day, tzinfo=timezone.utc).timestamp())


@cache
def start(zone, day):
    """The first quarter of an hour at which the zone's clocks show this day or a later one."""
    guesses = [int(datetime(day.year, day.month, day.day, tzinfo=zone, fold=fold).timestamp()) for fold in (0, 1)]
    return next(time for time in range(min(guesses) - 7200, max(guesses) + 7200, 900)
                if datetime.fromtimestamp(time, zone).date() >= day)


def days_to_check(zone, year, dice):
    first = date(year, 1, 1)
    yield first + DAY * dice.randrange(365)
    offset = cache(lambda day: datetime.fromtimestamp(midnight(day), zone).utcoffset())
    for week in (first + DAY * 7 * count for count in range(53)):
        if offset(week) != offset(week + DAY * 7):
            changed = next(week + DAY * i for i in range(7) if offset(week + DAY * (i + 1)) != offset(week))
            yield from (changed - DAY, changed, changed + DAY)


def periods(day):
    monday, month = day - DAY * day.weekday(), day.replace(day=1)
    yield "day", day.isoformat(), day, day + DAY
    yield "week", monday.isoformat(), monday, monday + DAY * 7
    yield "month", month.isoformat()[:7], month, (month + DAY * 32).replace(day=1)


dice = random.Random(21)
many_years = range(1990, 2050, int(sys.argv[1]))
for name in sorted(available_timezones() - {"localtime"}):
    zone = ZoneInfo(name)
    years = {2027, 2044} | ({1994, 2006, 2011, *many_years} if name in ODD or many_years.step == 1 else set())
    found = {period for year in sorted(years) for day in days_to_check(zone, year, dice) for period in periods(day)}
    for unit, label, first, following in sorted(found):
        print(name, unit, label, start(zone, first), start(zone, following))
