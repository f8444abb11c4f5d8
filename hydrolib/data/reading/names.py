"""The headings that mean something, as patterns for `common.key`. Of several, the earlier wins."""

_PLACE = "(site|station|sta|gauge|gage|node|pegel|location|monitoringlocation)"
GAUGE = (f"{_PLACE}(id|no|nr|number|code)|(id|code){_PLACE}|id", _PLACE, f"{_PLACE}?name")
FLOW = (
    "(mean|daily|observed|river)*"
    "(discharge|flow|flowrate|streamflow|runoff|q|qobs|qsim|abfluss|durchfluss|d[eé]bit|caudal)"
)
LEVEL = "stage|level|waterlevel|gageheight|gaugeheight|wasserstand"
VALUE = ("discharge", FLOW, LEVEL, "value|wert")
UNIT, PARAMETER = "units?|unitofmeasure|einheit", "param|parameter(code)?|variable"

TIME = "(obs|observation|local)?(dates?|time|datetime|timestamp|day|datum|zeit|fecha)(utc|gmt)?\\d*"
ZONE = "tzcd|tz|timezone"
#: In order, so that LamaH's first "MM" is the month and its second the minute.
PARTS = (
    "year|yyyy|yr|jahr",
    "month|mm|mo|mnth|monat",
    "day|dd|dy|tag",
    "hour|hh|hr|stunde",
    "minute|mm",
)

#: What a column is called that only counts the rows.
COUNTER = "|x|id|no|unnamed\\d*"
REMARK = (
    ".*(flags?|quality(code)?|qualifiers?|comments?|remarks?)|\\d+cd|agencycd|qc|notes?|status|grade"
    "|index|row|record|(water)?year|month|day|doy|hour|week(day)?"
)
