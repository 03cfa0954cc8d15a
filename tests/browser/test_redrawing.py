"""A click sends and draws only what it changed, and each plot once."""

COUNT_DRAWINGS = """() => {
  window.drawings = {};
  for (const plot of document.querySelectorAll('.js-plotly-plot')) {
    const key = plot.closest('.chart').dataset.chart;
    plot.removeAllListeners('plotly_beforeplot');
    plot.on('plotly_beforeplot', () => void (drawings[key] = (drawings[key] ?? 0) + 1));
  }
}"""
FILLS_ITS_CHART = """() => [...document.querySelectorAll('.chart')].every(chart => {
  const [box, drawing] = [chart, chart.querySelector('.main-svg')].map(each => each.getBoundingClientRect());
  return Math.abs(box.width - drawing.width) < 1 && Math.abs(box.height - drawing.height) < 1;
})"""


def test_a_click_draws_each_changed_plot_once_and_sends_no_other_control_of_its_card(app):
    app.open(data="mtcars", formula="mpg ~ wt + factor(am)")
    app.page.evaluate(COUNT_DRAWINGS)
    with app.page.expect_response(lambda response: "_dash-update-component" in response.url) as answer:
        app.choose("Band", "Prediction")
    assert app.page.evaluate("drawings") == {"model": 1}
    sent = str(answer.value.json()["response"]["view"])
    assert "{'control': 'band'}" in sent
    assert sent.count("{'control':") == 1

    app.page.evaluate(COUNT_DRAWINGS)
    app.type_formula("mpg ~ wt * factor(am)")
    assert list(app.page.evaluate("drawings").values()) == [1] * 4


def test_plots_follow_the_size_of_the_window(app):
    app.open(data="mtcars")
    assert app.page.evaluate(FILLS_ITS_CHART)
    size = app.page.viewport_size
    try:
        app.page.set_viewport_size({"width": size["width"] - 170, "height": size["height"] + 130})
        app.page.wait_for_function(FILLS_ITS_CHART)
    finally:
        app.page.set_viewport_size(size)
