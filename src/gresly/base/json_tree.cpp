#include "gresly/base/json_tree.hpp"

#include "gresly/base/limits.hpp"
#include "gresly/base/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gresly {
namespace {

/// The parser reports tokens but not their places, so this walks the text in step with it.
class TokenCursor {
public:
    explicit TokenCursor(SourceView source)
        : source_(source), position_(source.text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0) {}

    std::string_view next() {
        const std::string_view text = source_.text;
        const std::size_t begin = std::min(text.find_first_not_of(" \t\r\n,:", position_), text.size());
        const std::string_view rest = text.substr(begin);
        const std::string_view token = rest.substr(0, length_of_token(rest));
        position_ = begin + token.size();
        return token;
    }

private:
    static std::size_t length_of_token(std::string_view rest) {
        if (!rest.starts_with('"')) {
            return std::max<std::size_t>(rest.find_first_of(" \t\r\n,:[]{}"), 1);
        }
        std::size_t end = 1;
        while (end < rest.size() && rest[end] != '"') {
            end += rest[end] == '\\' ? 2 : 1;
        }
        return end + 1;
    }

    SourceView source_;
    std::size_t position_;
};

class TreeBuilder : public nlohmann::json_sax<nlohmann::json> {
public:
    explicit TreeBuilder(SourceView source) : source_(source), cursor_(source) {}

    Result<JsonNode> build() && {
        if (!nlohmann::json::sax_parse(source_.text, this)) {
            return tl::unexpected(error_);
        }
        return std::move(open_.front().children.front());
    }

    bool null() override { return add_word(JsonNode::Kind::null); }
    bool boolean(bool /*value*/) override { return add_word(JsonNode::Kind::boolean); }
    bool number_integer(number_integer_t /*value*/) override { return add_word(JsonNode::Kind::number); }
    bool number_unsigned(number_unsigned_t /*value*/) override { return add_word(JsonNode::Kind::number); }
    bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
        return add_word(JsonNode::Kind::number);
    }
    bool binary(binary_t& /*value*/) override { return false; }
    bool string(string_t& value) override {
        open_.back().children.push_back(make(JsonNode::Kind::string, cursor_.next(), value));
        return true;
    }
    bool key(string_t& name) override {
        cursor_.next();
        key_ = name;
        return true;
    }
    bool start_object(std::size_t /*size*/) override { return open(JsonNode::Kind::object); }
    bool start_array(std::size_t /*size*/) override { return open(JsonNode::Kind::array); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool parse_error(std::size_t byte, const std::string& /*token*/,
                     const nlohmann::json::exception& /*error*/) override {
        error_ = fail("it is not valid JSON (at byte {})", byte).value();
        return false;
    }

private:
    JsonNode make(JsonNode::Kind kind, std::string_view token, std::string_view text) {
        return {.kind = kind, .key = std::exchange(key_, {}), .text = std::string(text), .at = source_.span_of(token)};
    }

    bool add_word(JsonNode::Kind kind) {
        const std::string_view token = cursor_.next();
        open_.back().children.push_back(make(kind, token, kind == JsonNode::Kind::null ? "" : token));
        return true;
    }

    bool open(JsonNode::Kind kind) {
        if (open_.size() > limits::nesting) {
            error_ = fail("its JSON nests more than {} levels deep", limits::nesting).value();
            return false;
        }
        open_.push_back(make(kind, cursor_.next(), ""));
        return true;
    }

    bool close() {
        JsonNode done = std::move(open_.back());
        open_.pop_back();
        done.at = done.at.through(source_.span_of(cursor_.next()));
        open_.back().children.push_back(std::move(done));
        return true;
    }

    SourceView source_;
    TokenCursor cursor_;
    /// The containers being read, below one that holds the root.
    std::vector<JsonNode> open_{1};
    std::string key_;
    Error error_;
};

}  // namespace

const JsonNode& JsonNode::operator[](std::string_view name) const {
    static const JsonNode missing;
    const auto found = std::ranges::find(children, name, &JsonNode::key);
    return is(Kind::object) && found != children.end() ? *found : missing;
}

std::optional<std::int64_t> JsonNode::integer() const {
    return is(Kind::number) ? parse_integer<std::int64_t>(text) : std::nullopt;
}

Result<JsonNode> parse_json_tree(SourceView source) {
    return TreeBuilder(source).build();
}

}  // namespace gresly
