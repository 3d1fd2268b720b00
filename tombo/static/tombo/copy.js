// A button with data-copies="ID" copies that element's text. It stays hidden where there is no clipboard.
for (const button of navigator.clipboard ? document.querySelectorAll("button[data-copies]") : []) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copies).textContent);
    button.textContent = button.dataset.done;
    setTimeout(() => { button.textContent = label; }, 2000);
  });
}
