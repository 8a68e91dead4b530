"""What a click on a figure's point does."""

from dash import ClientsideFunction, Input, Output, State, clientside_callback

from components.controls import Control
from components.panels import Panel


def open_model_on_click(panel: Panel) -> None:
    """Open a clicked point's model. The figure's customdata must hold the models' ids."""
    clientside_callback(
        ClientsideFunction("address", "openClickedModel"),
        Input(panel.body, "clickData"),
        prevent_initial_call=True,
    )


def pick_on_cell_click(panel: Panel, row: Control, column: Control) -> None:
    """Set two controls to the row and column of the heatmap's clicked cell."""
    # Dash drops a heatmap's customdata from the click, so it is looked up in the figure.
    clientside_callback(
        """(click, figure) => {
            const { x, y } = click.points[0];
            const [row, column] = figure.data[0].customdata[y][x];
            return column === "Mean" ? dash_clientside.no_update : [row, column];
        }""",
        Output(row.id, "value"),
        Output(column.id, "value"),
        Input(panel.body, "clickData"),
        State(panel.body, "figure"),
        prevent_initial_call=True,
    )
