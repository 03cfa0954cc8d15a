"""What only the browser knows: which points were clicked or lassoed, and whether the screen is dark or narrow."""

from dash import ALL, ClientsideFunction, Dash, Input, Output


def register(app: Dash) -> None:
    app.clientside_callback(
        ClientsideFunction("slopewise", "markRows"),
        Input({"chart": ALL}, "clickData"),
        Input({"chart": ALL}, "selectedData"),
        prevent_initial_call=True,
    )
    app.clientside_callback(
        ClientsideFunction("slopewise", "describeSystem"), Output("system", "data"), Input("page", "id")
    )
