"""From files, frames and mention lists to cells: distinct reports and outcomes, with counts."""
