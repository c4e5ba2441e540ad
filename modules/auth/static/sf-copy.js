// Makes the button beside this script copy what the link beside it would download.
(() => {
  const [button, link, status] = document.currentScript.parentElement.children;
  const text = decodeURIComponent(link.href.slice(link.href.indexOf(',') + 1)).trim();
  button.hidden = !navigator.clipboard; // Browsers have one only on https and localhost.
  button.addEventListener('click', async () => {
    status.textContent = await navigator.clipboard.writeText(text).then(() => button.dataset.copied, () => button.dataset.failed);
  });
})();
