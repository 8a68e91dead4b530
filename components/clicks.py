"""What a click on a figure's point does."""

from dash import Input, clientside_callback

from components.panels import Panel


def open_model_on_click(panel: Panel) -> None:
    """For a figure whose points carry a model's id as their customdata."""
    clientside_callback(
        """click => {
            const id = click?.points[0].customdata;
            if (typeof id === "string") dash_clientside.address.openModel(id);
        }""",
        Input(panel.body, "clickData"),
        prevent_initial_call=True,
    )
