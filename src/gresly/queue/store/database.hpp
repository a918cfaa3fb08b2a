#pragma once

#include "gresly/base/result.hpp"

#include "gresly/base/file.hpp"
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace gresly {

/// Bytes that may hold NULs.
struct Blob {
    std::string_view bytes;
};

/// The value of a `?` in a statement.
struct SqlValue {
    std::variant<std::monostate, std::int64_t, std::string_view, Blob> value;

    SqlValue() = default;
    SqlValue(std::int64_t number) : value(number) {}
    SqlValue(std::string_view text) : value(text) {}
    SqlValue(const std::string& text) : value(std::string_view(text)) {}
    SqlValue(Blob blob) : value(blob) {}
    template <typename T> SqlValue(const std::optional<T>& given) : SqlValue(given ? SqlValue(*given) : SqlValue()) {}
};
using SqlValues = std::initializer_list<SqlValue>;

/// Hands out a row's columns from left to right.
class SqlRow {
public:
    explicit SqlRow(sqlite3_stmt* statement) : statement_(statement) {}

    std::int64_t number();
    int small_number() { return static_cast<int>(number()); }
    std::optional<std::int64_t> number_or_null();
    /// Empty for NULL.
    std::string text();

private:
    sqlite3_stmt* statement_;
    int column_ = 0;
};

enum class Journal : std::uint8_t {
    write_ahead,
    /// Slower, but needs no shared memory, which a network file system may not keep coherent.
    rollback,
};

/// A SQLite connection. Statements run inside `read` or `write`. After a failure the statements that follow do
/// nothing and give no rows, and the transaction returns the failure, so they need no checks of their own.
class Database {
public:
    using Work = std::function<Result<>()>;

    static Result<Database> open(const std::string& path, Journal journal);

    /// Sees one state of the database throughout.
    Result<> read(const std::function<void()>& work);
    /// Excludes other writers. All of it is on disk when this succeeds, and none of it otherwise.
    Result<> write(const Work& work);

    /// Its file has been deleted or replaced.
    [[nodiscard]] bool is_gone() const;

    /// `each` may run other statements, but not this one.
    void query(std::string_view sql, SqlValues values, const std::function<void(SqlRow&)>& each);
    void execute(std::string_view sql, SqlValues values = {});
    /// The first column of the last row.
    std::optional<std::int64_t> number(std::string_view sql, SqlValues values = {});
    /// Several statements at once.
    void execute_script(const std::string& sql);

private:
    struct Closer {
        void operator()(sqlite3* connection) const;
        void operator()(sqlite3_stmt* statement) const;
    };

    Database() = default;
    Result<> transact(std::string_view begin, const Work& work);
    [[nodiscard]] Result<> lock_writers() const;
    void choose_journal(Journal journal);
    sqlite3_stmt* prepared(std::string_view sql);
    void note_failure();

    std::string path_;
    /// The folder. SQLite before 3.51.3 can lose commits when a checkpoint races with another connection's write, and
    /// its own lock does not cover every checkpoint.
    Descriptor writers_lock_;
    std::unique_ptr<sqlite3, Closer> connection_;
    std::map<std::string, std::unique_ptr<sqlite3_stmt, Closer>, std::less<>> statements_;
    std::optional<Error> failure_;
};

}  // namespace gresly
