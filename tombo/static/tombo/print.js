// Without scripts the button stays hidden, and the browser's own Print gives the same pages.
const printButton = document.getElementById("print");
if (printButton) {
  printButton.hidden = false;
  printButton.addEventListener("click", () => window.print());
}
