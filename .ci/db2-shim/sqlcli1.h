/* What go_ibm_db needs of IBM's header, on top of unixODBC. For tests only. */
#ifndef DBSL_SQLCLI1_H
#define DBSL_SQLCLI1_H

#include <sql.h>
#include <sqlext.h>
#include <sqlucode.h>

#define SQL_BOOLEAN 16
#define SQL_BLOB (-98)
#define SQL_CLOB (-99)
#define SQL_DBCLOB (-350)
#define SQL_C_DBCHAR SQL_DBCLOB
#define SQL_DECFLOAT (-360)
#define SQL_XML (-370)

/* ODBC cannot create or drop a database. */
static inline SQLRETURN SQLCreateDbW(SQLHDBC connection, SQLWCHAR *name, SQLINTEGER nameLength,
                                     SQLWCHAR *codeSet, SQLINTEGER codeSetLength, SQLWCHAR *mode, SQLINTEGER modeLength) {
    return SQL_ERROR;
}

static inline SQLRETURN SQLDropDbW(SQLHDBC connection, SQLWCHAR *name, SQLINTEGER nameLength) {
    return SQL_ERROR;
}

/* IBM declares the last argument as SQLPOINTER, and cgo insists on the declared type. */
static inline SQLRETURN untypedColAttribute(SQLHSTMT statement, SQLUSMALLINT column, SQLUSMALLINT field, SQLPOINTER text,
                                            SQLSMALLINT room, SQLSMALLINT *length, SQLPOINTER number) {
    return SQLColAttribute(statement, column, field, text, room, length, (SQLLEN *)number);
}
#define SQLColAttribute untypedColAttribute

#endif
