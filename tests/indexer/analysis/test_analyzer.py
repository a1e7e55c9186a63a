import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.analysis.analyzer import WordClass, analyze_texts
from indexer.analysis.languages import fold_word
from indexer.analysis.tokenizer import Separator, split_word_parts, split_words, tokenize_text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++, C# and F#.", ["C++", "C#", "and", "F#"]),
        ("a+b page#top i++j", ["a", "b", "page", "top", "i", "j"]),
        ("cafe\u0301 हिन्दी", ["cafe\u0301", "हिन्दी"]),
        ("Debianのパッケージ管理", ["Debian", "の", "パッケージ", "管", "理"]),
        ("x" * 500 + " y", ["x" * 60, "y"]),
        ("❤️ … ", []),
    ],
)
def test_words_are_found(text, words):
    assert tokenize_text(text).spellings == words


@pytest.mark.parametrize(
    ("gap", "separator"),
    [
        ("_", Separator.UNDERSCORE),
        (".", Separator.DOT),
        ("::", Separator.DOT),
        ("-", Separator.HYPHEN),
        ("’", Separator.APOSTROPHE),
        ("\u00a0 ", Separator.SPACE),
        (", ", Separator.PUNCTUATION),
        (". ", Separator.SENTENCE),
        (" | ", Separator.SENTENCE),
        (".\n", Separator.LINE),
    ],
)
def test_the_gap_before_a_word_is_its_separator(gap, separator):
    assert split_words(f"a{gap}b") == (["a", "b"], [Separator.LINE, separator])


@given(st.text("ab1 _.+", max_size=12) | st.text("a ", min_size=58, max_size=70) | st.text())
def test_the_query_fast_path_equals_the_tokenizer(text):
    tokenized = tokenize_text(text)
    assert split_words(text) == (tokenized.spellings, tokenized.separators.tolist())


@given(st.lists(st.text() | st.text("aé語ア😀 .\n+#"), max_size=4))
def test_token_offsets_locate_the_spelling_within_its_text(texts):
    analysis = analyze_texts(texts)
    tokens, bounds = analysis.tokens, analysis.text_bounds
    for token, text_index in enumerate(tokens.compute_text_indices()):
        start = tokens.starts[token]
        spelling = analysis.text[start : start + tokens.lengths[token]].decode()
        assert spelling == analysis.form_spellings[analysis.forms[token]]
        assert bounds[text_index] <= start < bounds[text_index + 1]


@pytest.mark.parametrize(
    ("word", "folded"),
    [("Café", "cafe"), ("STRAßE", "strasse"), ("ＡＢＣ", "abc"), ("Ёлки", "елки"), ("Йод", "йод")],
)
def test_folding_drops_case_and_accents_but_not_letters(word, folded):
    assert fold_word(word) == folded


def test_camel_case_words_are_split():
    assert split_word_parts("getElementById") == ["get", "Element", "By", "Id"]
    assert split_word_parts("HTTPServer") == ["HTTP", "Server"]
    assert split_word_parts("URLs") == []


def test_each_text_uses_the_stemmer_and_stop_words_of_its_language():
    analysis = analyze_texts(
        [
            "The war was over, and they had to die for it",
            "Das war der Grund, und die Häuser sind nicht neu",
            "Это не то, что он хотел от пакетов",
            "これはパッケージの設定です",
            "Widget",
        ]
    )
    assert analysis.languages == ["en", "de", "ru", "ja", "en"]
    assert {"haus", "пакет"} < set(analysis.terms)
    is_war = analysis.tokens.terms == analysis.terms.index("war")
    assert analysis.tokens.word_classes[is_war].tolist() == [WordClass.CONTENT, WordClass.STOP]


def test_a_declared_language_overrides_detection():
    assert analyze_texts(["the and of it is"], ["fr"]).languages == ["fr"]
