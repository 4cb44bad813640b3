import pytest

from studentmodels.text.words import LONGEST_SHAPE, is_shape, shape_of, terms_of, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Find the RADIUS of a 3 cm circle.", ["find", "the", "radius", "of", "cm", "circle"]),
        ("Series1AddPoint3 DOOR-AREA_top", ["series", "add", "point", "door", "area", "top"]),
        ("Площадь круга", ["площадь", "круга"]),
        ("वृत्त का क्षेत्रफल", ["वृत्त", "का", "क्षेत्रफल"]),
        ("圆的面积，弧 ｒａｄ", ["圆的", "的面", "面积", "弧", "rad"]),
        ("พื้นที่", ["พื้น", "นที่"]),
        (" 42 ?", []),
    ],
)
def test_words_in_any_script(text, words):
    assert words_of(text) == words


@pytest.mark.parametrize(
    ("shape", "texts"),
    [
        (
            "Nx+N=N",
            ["3x + 5 = 8", "Solve 2y+1.5=7.", "解方程３x＋５＝８", "Решите 3х + 5 = 8", "$٣x + ٥ = ٨$"],
        ),
        ("x^2-N=N", ["x² − 4 = 0", r"\(y^{2} - 9 = 0\)"]),
        ("N/N*N", ["1/2 × 3", r"\frac{1}{2} \cdot 3"]),
        ("(x+N)/N", [r"\frac{x+1}{2}", "(n + 4) ÷ 3"]),
        ("x+N=N", ["__ + 3 = 5", "? + 3 = 5"]),
        ("NN/N-N/N", ["2 1/2 - 3/4"]),
        ("", ["an e-mail (a) and/or 3 more", "", "---"]),
    ],
)
def test_formulas_of_one_shape(shape, texts):
    assert [shape_of(text) for text in texts] == [shape] * len(texts)
    assert is_shape(shape) == bool(shape)


def test_of_a_very_long_text_the_start_and_the_end_are_read():
    terms = terms_of(f"first {'filler ' * 500_000} last")
    assert (terms[0], terms[-1]) == ("first", "last")
    assert len(terms) < 300
    assert len(shape_of("1+" * 500_000)) == LONGEST_SHAPE
