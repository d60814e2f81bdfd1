Chart.draw();
