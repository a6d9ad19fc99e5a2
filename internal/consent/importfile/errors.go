package importfile

import "github.com/awda/awda/shop"

// The file.
var (
	errFileEmpty       = shop.NewProblem("file_empty", "is empty")
	errFileCutShort    = shop.NewProblem1[string]("file_cut_short", "could not be read to its end: $cause")
	errFileOldWorkbook = shop.NewProblem("file_old_workbook",
		"is an old .xls workbook, or has a password; save it as .xlsx or CSV, without one")
	errFileDamaged = shop.NewProblem("file_damaged",
		"is not an xlsx workbook, or is damaged; unpack it if it is a zip archive, or save it again as .xlsx or CSV")
	errSeveralSheets   = shop.NewProblem1[string]("several_sheets", "the sheets $sheets each hold a list; name one")
	errUnknownEncoding = shop.NewProblem("unknown_encoding", "must name an encoding, such as windows-1256")
	errWrongEncoding   = shop.NewProblem("wrong_encoding", "the file is not in this encoding; save it as CSV UTF-8")
	errFileNotText     = shop.NewProblem("file_not_text",
		"is neither xlsx nor text, or is UTF-16 without a byte-order mark; save it as CSV UTF-8")
	errFileNotUTF8 = shop.NewProblem1[int]("file_not_utf8",
		"line $line is not UTF-8; name the file's encoding (windows-1256 for Arabic Excel), or save it as CSV UTF-8")
	errFileLineTooLong = shop.NewProblem1[int]("file_line_too_long", "has over 1 MB in line $line; a list has one subscriber to a line")
	errFileNotCSV      = shop.NewProblem1[string]("file_not_csv", "is not CSV: $cause")
	errFileOpenQuote   = shop.NewProblem1[int]("file_open_quote", "opens a quotation mark in row $row and does not close it; remove the mark")
)

// Its columns.
var (
	errNoAddressHeader = shop.NewProblem2[int, string]("no_address_header",
		"no header in the first $rows rows means $kind; add one, or name the column")
	errNoAddressColumn = shop.NewProblem3[int, string, string]("no_address_column",
		"no header in row $row means $kind; name one of $headers")
	errFileWithoutHeader = shop.NewProblem1[int]("file_without_header",
		"has no header, yet row $row has several columns; add a header that names them")
	errColumnWithoutHeader = shop.NewProblem("column_without_header", "the file has no header; leave this out")
	errAmbiguousColumn     = shop.NewProblem4[string, int, string, int]("ambiguous_column",
		"it could be $first (column $first_column) or $second (column $second_column); name one, by its header or number")
	errUnknownColumn      = shop.NewProblem1[string]("unknown_column", "must be a column's number, or one of $headers")
	errOtherChannelColumn = shop.NewProblem2[string, shop.Channel]("other_channel_column",
		`$header is about another channel; name it if it covers $channel too, or say "none" if every row has consented`)
)

// Its rows.
var (
	errStatusInOtherColumn = shop.NewProblem4[int, string, string, int]("status_in_other_column",
		`row $row says $value under $header (column $column); name the column that holds the status, or say "none" if every row has consented`)
	errPossibleOptOut = shop.NewProblem2[int, string]("possible_opt_out",
		"may hold an opt-out in row $row, under $header; rename that column to Unsubscribed if so, and otherwise remove it")
	errMixedDateOrder = shop.NewProblem4[int, string, int, string]("mixed_date_order",
		"row $dmy_row has the day first ($dmy_date) and row $mdy_row the month ($mdy_date); mend the dates, or choose dmy or mdy")
	errAmbiguousDateOrder = shop.NewProblem2[int, string]("ambiguous_date_order",
		"row $row has $date, and no row shows whether the day or the month comes first; choose dmy or mdy")
	errNoConsentColumn = shop.NewProblem1[int]("no_consent_column",
		"no column says that row $row has consented, and a list of customers is not consent; state that all on it agreed only if they did")
	errAccountStateColumn = shop.NewProblem1[int]("account_state_column",
		"row $row gives the state of an account, not a consent; state that all agreed only if they did, or name the column of consent")
	errConsentedOptOuts = shop.NewProblem("consented_opt_outs", "cannot be said of a list of opt-outs")
)
