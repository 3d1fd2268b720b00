"""Django's English puts the month first. Its Portuguese forms serve as they are."""

DATE_FORMAT = "j F Y"
DATETIME_FORMAT = "j F Y, H:i"
MONTH_DAY_FORMAT = "j F"
