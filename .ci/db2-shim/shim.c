/* The two places where go_ibm_db counts on IBM's client to differ from unixODBC. For tests only. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sqlcli1.h>

#define UNIXODBC(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

/* Db2 has narrow strings, whose size counts bytes, and calls NUMERIC DECIMAL. No
 * size is 0: go_ibm_db would leave the later columns unbound, and panic on reading them. */
SQLRETURN SQLDescribeColW(SQLHSTMT statement, SQLUSMALLINT column, SQLWCHAR *name, SQLSMALLINT room, SQLSMALLINT *length,
                          SQLSMALLINT *type, SQLULEN *size, SQLSMALLINT *scale, SQLSMALLINT *nullable) {
    SQLRETURN result = UNIXODBC(SQLDescribeColW)(statement, column, name, room, length, type, size, scale, nullable);
    switch (*type) {
    case SQL_WCHAR:
    case SQL_WVARCHAR:
    case SQL_WLONGVARCHAR:
        *type = SQL_VARCHAR;
        *size = 4 * *size + 4;
        break;
    case SQL_VARBINARY:
        *size += 1;
        break;
    case SQL_NUMERIC:
        *type = SQL_DECIMAL;
        *size += 64;
        break;
    }
    return result;
}

/* go_ibm_db binds an empty []byte without a buffer. */
SQLRETURN SQLBindParameter(SQLHSTMT statement, SQLUSMALLINT parameter, SQLSMALLINT direction, SQLSMALLINT cType, SQLSMALLINT type,
                           SQLULEN size, SQLSMALLINT scale, SQLPOINTER value, SQLLEN room, SQLLEN *length) {
    static char empty;
    return UNIXODBC(SQLBindParameter)(statement, parameter, direction, cType, type, size, scale, value ? value : &empty, room, length);
}
